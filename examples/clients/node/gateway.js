const url = process.env.GATEWAY_URL ?? 'http://127.0.0.1:8080'

async function send(path, options) {
  const headers = { Authorization: `Bearer ${process.env.GATEWAY_KEY}`, 'Content-Type': 'application/json' }
  const response = await fetch(url + path, { headers, ...options })
  if (!response.ok) throw new Error(`gateway: ${response.status}: ${await response.text()}`)
  return response.json()
}

/** Lists the tools as {name, description, inputSchema}, in a form that suits any provider's model. */
export async function listTools() {
  return (await send('/v1/tools?format=strands')).tools
}

/** Runs one {toolUseId, name, input}. A call that fails is a result with the status "error", not an exception. */
export function invoke({ toolUseId, name, input }, signal) {
  return send('/v1/invoke', { method: 'POST', body: JSON.stringify({ toolUseId, name, input }), signal })
}
