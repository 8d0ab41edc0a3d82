"""Make the calls of paperless-ngx and of LangChain's loader with Azure's SDK, and print what they get as JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from azure.ai.documentintelligence import DocumentIntelligenceClient
from azure.ai.documentintelligence.models import (
    AnalyzeDocumentRequest,
    AnalyzeOutputOption,
    AnalyzeResult,
    DocumentContentFormat,
)
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import ClientAuthenticationError, HttpResponseError


def paperless(client: DocumentIntelligenceClient, path: Path) -> str:
    """Return the text, and save the archive copy beside the file."""
    poller = client.begin_analyze_document(
        model_id="prebuilt-read",
        body=AnalyzeDocumentRequest(bytes_source=path.read_bytes()),
        output_content_format=DocumentContentFormat.TEXT,
        output=[AnalyzeOutputOption.PDF],
        content_type="application/json",
    )
    poller.wait()
    result_id = poller.details["operation_id"]
    chunks = client.get_analyze_result_pdf(
        model_id="prebuilt-read", result_id=result_id
    )
    path.with_suffix(".archive").write_bytes(b"".join(chunks))
    client.delete_analyze_result(model_id="prebuilt-read", result_id=result_id)
    return poller.result().content


def layout(
    client: DocumentIntelligenceClient, path: Path, content_format: str
) -> dict[str, Any]:
    """Return the whole result, once every word has been found where its span says."""
    with path.open("rb") as file:
        result: AnalyzeResult = client.begin_analyze_document(
            "prebuilt-layout",
            body=file,
            content_type="application/octet-stream",
            output_content_format=content_format,
        ).result()
    for page in result.pages:
        assert page.words
        for word in page.words:
            start = word.span.offset
            assert result.content[start : start + word.span.length] == word.content
    return result.as_dict()


def main() -> None:
    """Take the address, the key, a form, and files to archive."""
    endpoint, key, form, *scans = sys.argv[1:]
    client = DocumentIntelligenceClient(endpoint, AzureKeyCredential(key))
    got: dict[str, Any] = {
        "markdown": layout(client, Path(form), "markdown"),
        "text": layout(client, Path(form), "text"),
        "paperless": [],
    }
    for scan in scans:
        try:
            got["paperless"].append(paperless(client, Path(scan)))
        except HttpResponseError as refusal:
            got["paperless"].append(refusal.message)
    try:
        stranger = DocumentIntelligenceClient(endpoint, AzureKeyCredential("wrong"))
        paperless(stranger, Path(form))
    except ClientAuthenticationError:
        got["stranger"] = "refused"
    json.dump(got, sys.stdout)


main()
