package main

import (
	"bytes"
	"fmt"
	"strings"
)

const introduction = `<!-- Generated from values.yaml by "make generate". DO NOT EDIT. -->

# The capz-guard chart

Installs capz-guard, an admission webhook that guards the AKS clusters of Cluster API Provider Azure.

    helm install capz-guard deploy/helm/capz-guard --namespace capz-guard --create-namespace \
      --set image.repository=REGISTRY/capz-guard --wait

[Installing](../../../docs/install.md) covers certificates, upgrades and GitOps, and
[Operating](../../../docs/operations.md) what happens when the webhook is down.

## Values

A value that is not listed here is refused.

| Value | Default | Description |
|---|---|---|
`

func reference(values []value) []byte {
	page := bytes.NewBufferString(introduction)
	writeRows(page, values)
	return page.Bytes()
}

func writeRows(page *bytes.Buffer, values []value) {
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, v := range values {
		if v.members != nil {
			writeRows(page, v.members)
			continue
		}
		fmt.Fprintf(page, "| `%s` | `%s` | %s |\n", v.path, cell(v.defaultJSON), cell(v.description))
	}
}
