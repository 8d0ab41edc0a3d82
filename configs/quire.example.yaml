# Quire needs no settings file. These are the settings that people change most, at
# their defaults; docs/settings.md has all of them.
#
#   quire serve --config quire.yaml
#   quire config --config quire.yaml    shows the result, and where each value came from
#
# A line that starts with "#" and no space is an example: remove the "#" to use it.

server:
  # To serve other machines, listen on ":8776" and set tokens.
  listen: 127.0.0.1:8776
  # One token a line. Any secret can come from a file in this way.
  #tokens_file: /etc/quire/tokens
  # Behind a proxy, the address that clients use.
  #public_url: https://ocr.example.com

log:
  level: info
  format: text

data:
  # Jobs, stored files, caches and what `quire setup` downloads.
  #dir: /var/lib/quire

models:
  # The optional PP-OCRv6 models, if they are not where `quire setup` or the package put them.
  #dir: /opt/quire/models

memory:
  # For the server and its workers together. 0 is the container's limit, or half of the
  # available RAM. The number of workers and the pages held at once follow from it.
  limit_mb: 0

ocr:
  default_engine: paddle
  # fast, balanced or best. A request can choose its own.
  quality: balanced
  # auto, or tags such as de or en+de.
  lang: auto
  # auto uses a PDF's own text where it can be trusted; off reads every page by OCR.
  text_layer: auto
  # Requests under way at once. Further ones get a 429 with Retry-After.
  max_queued_requests: 128
  # Past these, a request is refused with a message that names the setting.
  max_upload_mb: 2048
  max_pages: 20000
  request_timeout_s: 3600
  # An engine under another name, with other defaults. Clients send engine=contracts.
  #engine_configs:
  #  - id: contracts
  #    engine: paddle
  #    overrides: {quality: best, lang: de}

# An OpenAI-compatible model server, for engine=vlm, extraction and section summaries.
vlm:
  #url: http://127.0.0.1:8000/v1
  #model: my-vision-model
  #api_key_file: /etc/quire/vlm-key

# Replicas share the limit on model calls through Redis.
redis:
  #url: redis://127.0.0.1:6379

# Replicas share jobs through Postgres and a bucket. Without them, jobs are kept in data.dir.
jobs:
  #database_url: postgres://quire@db.example.com/quire
  #storage_url: s3://quire-jobs
