# Builds packages on Linux, then has a Mac's own tools read, install, upgrade and uninstall them.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod

      - name: Build two versions of the sample agent
        run: |
          make demo VERSION=0.1.0 OUT=out/old
          make demo VERSION=0.2.0 OUT=out/new

      - name: Build the sample app, universal and signed with a throwaway certificate
        run: |
          app=recipes/examples/app
          for arch in amd64 arm64; do
            CGO_ENABLED=0 GOOS=darwin GOARCH=$arch go build -o "$app/build/darwin-$arch/console" ./fixtures/agent
          done
          openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj '/CN=Test signer/OU=TESTTEAM00' \
            -addext keyUsage=critical,digitalSignature -addext extendedKeyUsage=codeSigning \
            -keyout "$RUNNER_TEMP/key.pem" -out "$RUNNER_TEMP/cert.pem"
          TEST_IDENTITY=$(openssl pkcs12 -export -inkey "$RUNNER_TEMP/key.pem" -in "$RUNNER_TEMP/cert.pem" -passout pass: | base64 -w0)
          export TEST_IDENTITY
          sed 's/^macos:$/&\n  sign: {application: {key_env: TEST_IDENTITY}, installer: {key_env: TEST_IDENTITY}}/' \
            "$app/pkgtool.yaml" >"$app/signed.yaml"
          bin/pkgtool build "$app/signed.yaml" --set VERSION=0.1.0 -o out/app
          bin/pkgtool verify out/app --keyring "$RUNNER_TEMP/cert.pem"

      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: out/*/*.pkg

  install:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-14, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    env:
      RECEIPT: com.example.acme
      JOB: system/com.example.acme.acme-agent
      PREFIX: /opt/acme-agent
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages

      - name: Compare each Bom with its payload
        run: |
          for package in */*.pkg; do
            expanded=$(mktemp -d)/expanded
            pkgutil --expand-full "$package" "$expanded"
            for component in "$expanded"/*.pkg; do
              lsbom "$component/Bom"
              diff <(lsbom -s "$component/Bom" | sort) <(cd "$component/Payload" && find . | sort)
              diff <(lsbom -f -p cs "$component/Bom" | tr '\t' ' ' | sort) \
                <(find "$component/Payload" -type f -exec cksum {} + | cut -d ' ' -f 1,2 | sort)
            done
          done

      - name: Install the agent
        run: |
          sudo installer -verbose -pkg old/*.pkg -target /
          pkgutil --pkg-info "$RECEIPT" | grep -x 'version: 0.1.0'
          codesign --verify --strict --verbose "$PREFIX/current/bin/agent"
          for _ in {1..60}; do
            sudo acme-agent ping | grep -x 0.1.0 && break
            sleep 1
          done
          sudo acme-agent ping | grep -x 0.1.0
          sudo launchctl print "$JOB"

      - name: Upgrade it from one of its own commands
        run: |
          sudo acme-agent exec /usr/sbin/installer -pkg new/*.pkg -target /
          pkgutil --pkg-info "$RECEIPT" | grep -x 'version: 0.2.0'
          for _ in {1..60}; do
            sudo "$PREFIX/ctl" status && break
            sleep 1
          done
          sudo "$PREFIX/ctl" status
          sudo acme-agent ping | grep -x 0.2.0

      - name: Uninstall it
        run: |
          sudo "$PREFIX/ctl" uninstall --purge
          for _ in {1..60}; do
            [ -e "$PREFIX" ] || break
            sleep 1
          done
          test ! -e "$PREFIX"
          test ! -h /usr/local/bin/acme-agent
          if pkgutil --pkg-info "$RECEIPT" || sudo launchctl print "$JOB"; then
            exit 1
          fi

      - name: Check the signed app
        run: |
          # No Mac trusts the throwaway certificate, so pkgutil can only name it.
          (pkgutil --check-signature app/*.pkg || true) | tee signature.txt
          grep 'Test signer' signature.txt
          sudo installer -allowUntrusted -pkg app/*.pkg -target /
          app='/Applications/Acme Console.app'
          codesign --verify --deep --strict --all-architectures --verbose "$app"
          codesign --display --verbose "$app" 2>&1 | grep 'flags=.*runtime'
          lipo "$app/Contents/MacOS/console" -verify_arch x86_64 arm64
          "$app/Contents/MacOS/console" version

      - name: Show Installer's log
        if: failure()
        run: tail -n 300 /var/log/install.log
