# From the repository's root: docker build -f deploy/Dockerfile -t tool-gateway .
FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /gateway \
    -ldflags "-s -w -X github.com/tool-gateway/gateway/internal/cli.release=$VERSION" ./cmd/gateway

FROM debian:trixie-slim
# Postgres is for a gateway without a database URL. Its major version is fixed, because data in /data is tied to it.
# The package's own cluster and its ready-made TLS key are of no use here.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates curl postgresql-17 \
    && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/17 /etc/postgresql/17 /etc/ssl/*/ssl-cert-snakeoil.* \
    && groupadd --gid 10001 gateway \
    && useradd --uid 10001 --gid 10001 --create-home gateway \
    && install -d -m 700 -o gateway -g gateway /data
COPY --from=build /gateway /usr/local/bin/gateway

# Under Landlock alone, commands cannot create files directly in the directories above the data directory. Here that is only /.
ENV GATEWAY_DATA_DIR=/data GATEWAY_LISTEN=0.0.0.0:8080
VOLUME /data
USER 10001:10001
WORKDIR /home/gateway
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD curl -fsSk "$(cat /data/gateway.url)/readyz"
ENTRYPOINT ["gateway"]
CMD ["serve"]
