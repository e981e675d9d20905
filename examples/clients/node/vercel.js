// GATEWAY_KEY=… ANTHROPIC_API_KEY=… MODEL=… node vercel.js "What is 6*7?"
import { anthropic } from '@ai-sdk/anthropic'
import { generateText, isStepCount, jsonSchema, tool } from 'ai'
import { invoke, listTools } from './gateway.js'
import { toModelOutput } from './vercel-output.js'

const tools = {}
for (const { name, description, inputSchema } of await listTools()) {
  tools[name] = tool({
    description,
    inputSchema: jsonSchema(inputSchema),
    execute: (input, { toolCallId, abortSignal }) => invoke({ toolUseId: toolCallId, name, input }, abortSignal),
    toModelOutput,
  })
}
const model = anthropic(process.env.MODEL)
const { text } = await generateText({ model, tools, prompt: process.argv[2], stopWhen: isStepCount(20) })
console.log(text)
