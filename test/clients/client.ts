// Makes a call, a job, an error and a PDF through the client that OpenAPI Generator wrote.
import { Configuration, ErrorCode, ErrorReplyFromJSON, Format, JobsApi, OcrApi, ResponseError } from "./quire/index.js";

// As much of Node as is used, which spares installing its types.
declare const process: { env: Record<string, string>; argv: string[] };
declare function require(name: "node:fs"): { openAsBlob(path: string): Promise<Blob> };
declare function require(name: "node:assert"): (holds: boolean) => void;
const assert = require("node:assert");

async function main() {
  const configuration = new Configuration({ basePath: process.env.QUIRE_SERVER, accessToken: process.env.QUIRE_TOKEN });
  const ocr = new OcrApi(configuration);
  const jobs = new JobsApi(configuration);
  const file = await require("node:fs").openAsBlob(process.argv[2]);

  const read = await ocr.readDocument({ file });
  assert(read.text.includes("Quire"));
  assert((await (await ocr.readDocumentAs({ file, format: Format.Markdown })).text()).includes("Quire"));
  assert((await (await ocr.readDocumentAs({ file, format: Format.Pdf })).text()).startsWith("%PDF"));

  let job = await jobs.submitJob({ file });
  while (!job.finishedAt) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    job = await jobs.getJob({ id: job.id });
  }
  const result = await jobs.getJobResult({ id: job.id });
  assert(!!result && "text" in result && result.text === read.text);
  assert((await (await jobs.getJobResultAs({ id: job.id, format: "pdf" })).text()).startsWith("%PDF"));
  assert((await jobs.deleteJob({ id: job.id })).deleted);

  const refusal = await ocr.readDocument({ file: new Blob(["only some words"]) }).catch((error: unknown) => error);
  assert(refusal instanceof ResponseError && ErrorReplyFromJSON(await refusal.response.json()).code === ErrorCode.UnsupportedFormat);
}

void main();
