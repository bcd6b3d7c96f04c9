# docs/releasing.md lists the variables and secrets that this needs.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions:
  contents: read

concurrency: release-${{ github.ref }}

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # the release
      packages: write # the registry, if it takes the workflow's token
      id-token: write # keyless signing
      attestations: write
    defaults:
      run:
        shell: bash
    env:
      VERSION: ${{ github.ref_name }}
      REGISTRY: ${{ vars.REGISTRY }}
      IMAGE: ${{ vars.REGISTRY }}/${{ vars.REGISTRY_PATH }}/capz-guard
      CHARTS: ${{ vars.REGISTRY }}/${{ vars.REGISTRY_PATH }}/charts
    steps:
      - name: Check the settings
        if: vars.REGISTRY == '' || vars.REGISTRY_PATH == ''
        run: |
          echo "::error::Set the repository variables REGISTRY and REGISTRY_PATH, as docs/releasing.md describes."
          exit 1
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          # Nothing that another run wrote goes into a release.
          cache: false
      - uses: sigstore/cosign-installer@v3
      - name: Install crane
        run: go install github.com/google/go-containerregistry/cmd/crane@v0.22.1

      - name: Build
        run: |
          # The published chart knows where its image is. The binaries are built from an unchanged tree.
          make image
          cp -R deploy/helm/capz-guard "$RUNNER_TEMP/chart"
          yq --inplace '.image.repository = strenv(IMAGE)' "$RUNNER_TEMP/chart/values.yaml"
          make dist CHART="$RUNNER_TEMP/chart"
      - name: List the contents
        uses: anchore/sbom-action@v0
        with:
          path: dist/bin
          format: spdx-json
          output-file: dist/capz-guard.spdx.json
          upload-artifact: false
          upload-release-assets: false

      - name: Push the image and the chart
        id: push
        env:
          USERNAME: ${{ vars.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          helm=$(go -C test run ./cmd/tool helm)
          crane auth login "$REGISTRY" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          "$helm" registry login "$REGISTRY" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          crane push dist/image "$IMAGE:$VERSION"
          "$helm" push "dist/capz-guard-${VERSION#v}.tgz" "oci://$CHARTS"
          image=$(crane digest "$IMAGE:$VERSION")
          chart=$(crane digest "$CHARTS/capz-guard:${VERSION#v}")
          printf 'image=%s\nchart=%s\n' "$image" "$chart" >>"$GITHUB_OUTPUT"
      - name: Sign
        env:
          IMAGE_DIGEST: ${{ steps.push.outputs.image }}
          CHART_DIGEST: ${{ steps.push.outputs.chart }}
        run: |
          cosign sign --yes --recursive "$IMAGE@$IMAGE_DIGEST"
          cosign attest --yes --type spdxjson --predicate dist/capz-guard.spdx.json "$IMAGE@$IMAGE_DIGEST"
          cosign sign --yes "$CHARTS/capz-guard@$CHART_DIGEST"
          cosign sign-blob --yes --bundle dist/checksums.txt.bundle dist/checksums.txt
      - name: Record the provenance of the image
        uses: actions/attest-build-provenance@v2
        with:
          subject-name: ${{ env.IMAGE }}
          subject-digest: ${{ steps.push.outputs.image }}
          push-to-registry: true
      - name: Record the provenance of the archives
        uses: actions/attest-build-provenance@v2
        with:
          subject-checksums: dist/checksums.txt

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$VERSION" --verify-tag --generate-notes --prerelease="$PRERELEASE" dist/capz-guard* dist/checksums.txt*
