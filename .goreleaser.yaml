version: 2
project_name: pkgtool
dist: build/release

before:
  hooks:
    - make manual

builds:
  - main: ./cmd/pkgtool
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*.md
      - {src: build/man/*, dst: man, strip_parent: true}
      - {src: build/completions/*, dst: completions, strip_parent: true}

checksum:
  name_template: SHA256SUMS

changelog:
  disable: true

release:
  github: {owner: pkgtool, name: pkgtool}
  draft: true
