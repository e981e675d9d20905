# npm ci && gateway serve --tools tools.yaml
sources:
  - name: everything
    mcp:
      command: [node_modules/.bin/mcp-server-everything, stdio]
    exclude: [get-env, gzip-file-as-resource]   # one shows the environment, the other fetches any URL

  - name: fs
    mcp:
      command: [node_modules/.bin/mcp-server-filesystem, files]
      trustHints: true                          # believe the server about which tools only read
