image: {repository: guard, digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
certificates: {existingSecret: own-tls, caBundle: "-----BEGIN CERTIFICATE-----"}
nameOverride: other
