FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /tiptoe ./cmd/tiptoe && mkdir /data

# This image has no Chromium and no pdftotext, so it cannot render pages or read PDFs.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /tiptoe /tiptoe
COPY --from=build --chown=65532:65532 /data /data
COPY --from=build --chown=65532:65532 /data /tmp
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 8077
ENTRYPOINT ["/tiptoe"]
CMD ["serve", "--listen", "0.0.0.0:8077"]
