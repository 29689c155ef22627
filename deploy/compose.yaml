# sweepgate on PostgreSQL. In a clone, run `sweepgate setup --public-url URL --out deploy`,
# and then in this folder:
#   sudo chown 65532 sweepgate.pem
#   POSTGRES_PASSWORD=... docker compose up --build
# Put a proxy that handles TLS in front of port 8080.
#
# Further settings go into sweepgate.env. For sweeps on Buildkite, add:
#   SWEEPGATE_BUILDKITE_TOKEN=...
#   SWEEPGATE_BUILDKITE_PIPELINE=OWNER/NAME=ORG/PIPELINE
#   SWEEPGATE_BUILDKITE_WEBHOOK_SECRET=...    (optional)
name: sweepgate
services:
  sweepgate:
    build: ..
    restart: unless-stopped
    env_file: sweepgate.env
    environment:
      SWEEPGATE_PRIVATE_KEY_FILE: /run/secrets/private-key
      SWEEPGATE_DATABASE: postgres://sweepgate@postgres/sweepgate?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
      SWEEPGATE_METRICS_LISTEN: ":9090"
    secrets: [private-key]
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sweepgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, sweepgate]
      interval: 2s
      retries: 30
secrets:
  private-key: { file: sweepgate.pem }
volumes:
  postgres:
