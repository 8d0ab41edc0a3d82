# For clients written against coderai's OCR API. Your own file goes after it:
#
#   quire serve --config configs/coderai.yaml --config ~/.coderai/ocr.json

ocr:
  # paddle answers to doctr, and to surya until ocr.surya_server_url is set. Each
  # page's meta.engine says who really read it.
  stand_in_engine: paddle
  extract_schema_dir: ~/.coderai/ocr_schemas
