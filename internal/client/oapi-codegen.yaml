package: client
output: client.gen.go
generate:
  models: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  prefer-skip-optional-pointer: true
  prefer-skip-optional-pointer-with-omitzero: true
  # The wrappers that parse every status would triple the file, and nothing uses them.
  user-templates:
    client-with-responses.tmpl: "// Responses are left to the caller to decode.\n"
  include-operation-ids:
    - invokeTool
    - listCalls
    - getCall
    - approveCall
    - denyCall
    - cancelCall
    - listTools
    - getTool
    - putTool
    - deleteTool
    - listToolVersions
    - rollbackTool
    - listToolsets
    - putToolset
    - deleteToolset
    - listSources
    - getSource
    - putSource
    - deleteSource
    - refreshSource
    - listHooks
    - putHook
    - deleteHook
    - listKeys
    - createKey
    - revokeKey
    - listSecrets
    - putSecret
    - deleteSecret
    - rotateSecretKey
    - listChanges
