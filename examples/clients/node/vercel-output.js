/** Turns a ToolResult into what the model reads. Without it the SDK sends errors and images as successful JSON. */
export function toModelOutput({ output: { status, content } }) {
  const value = content.map(toPart)
  if (status === 'error') return { type: 'error-text', value: value.map((part) => part.text).join('\n') }
  return { type: 'content', value }
}

function toPart({ text, json, image, document }) {
  const file = (mediaType, { source }) => ({ type: 'file', mediaType, data: { type: 'data', data: source.bytes } })
  if (image) return file(`image/${image.format}`, image)
  if (!document) return { type: 'text', text: text ?? JSON.stringify(json) }
  if (document.format === 'pdf') return file('application/pdf', document)
  if (['txt', 'md', 'csv', 'html'].includes(document.format)) {
    return { type: 'text', text: Buffer.from(document.source.bytes, 'base64').toString() }
  }
  return { type: 'text', text: `[File ${document.name} left out: ${document.format} cannot be shown.]` }
}
