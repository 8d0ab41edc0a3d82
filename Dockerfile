# It needs BuildKit, which `docker buildx build` always uses. The models come from the Hugging Face hub, or from a folder of yours:
#   docker buildx build --build-context models=/path/to/models -t quire .
FROM scratch AS models

FROM golang:1.26-bookworm AS build
# Debian keeps only the current version of a package, so a pinned one would soon fail.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
ARG HF_ENDPOINT=https://huggingface.co
RUN --mount=type=bind,from=models,target=/models \
    --mount=type=cache,target=/root/.cache/go-build \
    make build && MODELS=/models deploy/package/stage.sh "$(go env GOARCH)" /out

FROM debian:bookworm-slim
# Tesseract reads the scripts that the models cannot spell: --build-arg LANGUAGES="eng ara chi_sim".
ARG LANGUAGES="eng ara heb hin kor tha"
# LibreOffice lets it read Office files: --build-arg OFFICE=1.
ARG OFFICE=""
# hadolint ignore=DL3008,DL4006,SC2046,SC2086
RUN apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates curl fonts-dejavu-core libtesseract5 \
        $(printf 'tesseract-ocr-%s ' osd $LANGUAGES | tr _ -) \
        ${OFFICE:+libreoffice-writer libreoffice-calc libreoffice-impress fonts-liberation2} && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -m 1777 /data /shared
COPY --from=build /out /usr/local

# Nothing but /data is written, and any user can write there.
ENV QUIRE_DATA_DIR=/data TMPDIR=/data QUIRE_SERVER_LISTEN=:8776
VOLUME /data
USER 65532:65532
EXPOSE 8776
# Docker hands containers the client's proxy variables, which curl would follow even to loopback.
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD curl -fsk --noproxy '*' https://127.0.0.1:8776/readyz || curl -fsS --noproxy '*' http://127.0.0.1:8776/readyz
ENTRYPOINT ["quire"]
CMD ["serve"]
