"""A tool module as Strands Agents loads it: TOOL_SPEC, and a function of the same name."""

import re
from collections import Counter

TOOL_SPEC = {
    "name": "word_frequency",
    "description": "Find the most frequent words in a text.",
    "inputSchema": {
        "json": {
            "type": "object",
            "properties": {
                "text": {"type": "string", "description": "The text to count."},
                "top": {"type": "integer", "minimum": 1, "description": "How many words to give. 3 if left out."},
            },
            "required": ["text"],
        }
    },
}


def word_frequency(tool, **kwargs):
    words = re.findall(r"\w+", tool["input"]["text"].casefold())
    print(f"counting {len(words)} words")
    if not words:
        return {"toolUseId": tool["toolUseId"], "status": "error", "content": [{"text": "The text has no words."}]}
    counts = dict(Counter(words).most_common(tool["input"].get("top", 3)))
    return {"toolUseId": tool["toolUseId"], "status": "success", "content": [{"json": counts}]}
