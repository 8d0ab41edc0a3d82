components:
  schemas:
    Checkbox:
      type: object
      description: A tick box or a radio button, printed or in a PDF's form. The text has ☐ or ☑ for it.
      additionalProperties: false
      required: [checked, label, bbox, conf]
      properties:
        checked: {type: boolean}
        label: {type: string, description: "The words that go with it, which may be none."}
        group: {type: string, description: The question that it is an answer to.}
        bbox: {$ref: "#/components/schemas/Box"}
        conf: {$ref: "#/components/schemas/Confidence"}

    Barcode:
      type: object
      additionalProperties: false
      required: [kind, value, bbox]
      properties:
        kind:
          type: string
          enum: [qr_code, data_matrix, aztec, code_128, code_39, code_93, codabar, ean_13, ean_8, upc_a, upc_e, itf, databar, unreadable]
        value: {type: string}
        bbox: {$ref: "#/components/schemas/Box"}

    Field:
      type: object
      description: A label and its value.
      additionalProperties: false
      required: [label, value, value_bbox, conf]
      properties:
        label: {type: string}
        value: {type: string, description: As on the page. It is empty for a form field or a group of tick boxes that is not filled in.}
        label_bbox: {$ref: "#/components/schemas/Box"}
        value_bbox: {$ref: "#/components/schemas/Box"}
        conf: {$ref: "#/components/schemas/Confidence"}
        name: {type: string, description: The name of a PDF's form field.}
        date: {type: string, format: date, description: "The value as a date, if it can mean no other."}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$', description: "The value as a decimal number, if it is an amount that can mean no other."}
        currency: {type: string, pattern: "^[A-Z]{3}$", description: "The amount's ISO 4217 code, if the page settles it."}
