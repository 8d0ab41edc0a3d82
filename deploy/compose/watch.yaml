# An archive copy of each scan:  SCANS=/srv/scans ARCHIVE=/srv/archive docker compose -f deploy/compose/watch.yaml up -d
name: quire-watch

services:
  watch:
    build: ../..
    image: quire
    command: [watch, /scans, /archive, --archive]
    # Whoever may write to both folders.
    user: ${OWNER:-1000:1000}
    environment:
      QUIRE_DATA_DIR: /tmp/quire
      TMPDIR: /tmp
    volumes:
      - ${SCANS:?name the folder that the scanner writes to}:/scans
      - ${ARCHIVE:?name the folder for the copies}:/archive
      - scratch:/tmp
    network_mode: none
    healthcheck: {disable: true}
    # Quire sizes itself from this limit.
    mem_limit: 1g
    memswap_limit: 1g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  scratch:
