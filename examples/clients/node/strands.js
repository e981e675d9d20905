// GATEWAY_KEY=… MODEL=… node strands.js "What is 6*7?"
import { Agent, BedrockModel, Tool, ToolResultBlock } from '@strands-agents/sdk'
import { invoke, listTools } from './gateway.js'

class GatewayTool extends Tool {
  constructor(toolSpec) {
    super()
    Object.assign(this, { toolSpec, name: toolSpec.name, description: toolSpec.description })
  }

  async *stream({ toolUse, cancelSignal }) {
    // fromJSON keeps the status and the media. A function tool would wrap them in a success.
    return ToolResultBlock.fromJSON({ toolResult: await invoke(toolUse, cancelSignal) })
  }
}

const tools = (await listTools()).map((spec) => new GatewayTool(spec))
const model = new BedrockModel({ modelId: process.env.MODEL, stream: false })
const result = await new Agent({ model, tools, printer: false }).invoke(process.argv[2])
console.log(result.toString())
