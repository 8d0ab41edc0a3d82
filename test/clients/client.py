"""Make a call, a job, an error and a PDF through the client that OpenAPI Generator wrote."""

import os
import sys
import time

import quire_client as quire

configuration = quire.Configuration(
    host=os.environ["QUIRE_SERVER"], access_token=os.environ["QUIRE_TOKEN"]
)
client = quire.ApiClient(configuration)
ocr, jobs = quire.OcrApi(client), quire.JobsApi(client)
scan = sys.argv[1]

document = ocr.read_document(file=scan)
assert "Quire" in document.text
assert document.pages[0].lines[0].words[0].bbox

markdown = ocr.read_document_as(quire.Format.MARKDOWN, file=scan)
assert "Quire" in markdown.decode()
assert ocr.read_document_as(quire.Format.PDF, file=scan).startswith(b"%PDF")

job = jobs.submit_job(file=scan)
while job.finished_at is None:
    time.sleep(0.1)
    job = jobs.get_job(job.id)
assert jobs.get_job_result(job.id).actual_instance.text == document.text
assert jobs.get_job_result_as(job.id, "pdf").startswith(b"%PDF")
assert jobs.delete_job(job.id).deleted

try:
    ocr.read_document(file=("notes.txt", b"only some words"))
except quire.ApiException as refusal:
    assert refusal.data.code == quire.ErrorCode.UNSUPPORTED_FORMAT
else:
    sys.exit("a text file was read")
