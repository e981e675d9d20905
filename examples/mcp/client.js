// Calls one tool through the official TypeScript MCP client:
//
//   GATEWAY_KEY=... node client.js calc '{"expression":"6*7"}'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'

const url = new URL('/mcp', process.env.GATEWAY_URL ?? 'http://127.0.0.1:8080')
const headers = { Authorization: `Bearer ${process.env.GATEWAY_KEY}` }
const client = new Client({ name: 'example', version: '1.0.0' })
await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }))

const { tools } = await client.listTools()
console.error('tools:', tools.map((tool) => tool.name).join(', '))

const [name, input = '{}'] = process.argv.slice(2)
const result = await client.callTool({ name, arguments: JSON.parse(input) }, undefined, {
  // Progress keeps a call that waits for approval from timing out.
  onprogress: ({ message }) => console.error(message),
  resetTimeoutOnProgress: true,
})
console.log(JSON.stringify(result))
await client.close()
