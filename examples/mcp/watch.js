// Prints the names of the tools, and again whenever they change.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'

const url = new URL('/mcp', process.env.GATEWAY_URL ?? 'http://127.0.0.1:8080')
const headers = { Authorization: `Bearer ${process.env.GATEWAY_KEY}` }
const client = new Client({ name: 'example', version: '1.0.0' })

async function show() {
  const { tools } = await client.listTools()
  console.log(tools.map((tool) => tool.name).join(', '))
}

client.setNotificationHandler(ToolListChangedNotificationSchema, show)
await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }))
await show()
