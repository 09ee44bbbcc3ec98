FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/testbot ./cmd/testbot
RUN mkdir -m 0700 /out/state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/testbot /usr/local/bin/testbot
COPY --from=build --chown=65532:65532 /out/state /state
USER 65532:65532
# Mount the folder with config.yaml and the scenarios here, read-only if you like.
WORKDIR /config
ENV PATH=/usr/local/bin NAVI_SMOKE_STATE_DIR=/state TMPDIR=/state
VOLUME /state
ENTRYPOINT ["testbot"]
CMD ["serve"]
