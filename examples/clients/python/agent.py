"""An agent loop for any OpenAI-compatible model, with only the standard library.

GATEWAY_KEY=... OPENAI_API_KEY=... MODEL=... python3 agent.py "What is 6*7?"
"""

import json
import os
import sys
import urllib.error
import urllib.request

GATEWAY_URL = os.environ.get("GATEWAY_URL", "http://127.0.0.1:8080")
GATEWAY_KEY = os.environ["GATEWAY_KEY"]
MODEL_URL = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")
MODEL_KEY = os.environ["OPENAI_API_KEY"]


def fetch(url, key, body=None):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
        return json.load(response)


def run(model, prompt):
    tools = fetch(f"{GATEWAY_URL}/v1/tools?format=openai", GATEWAY_KEY)["tools"]
    messages = [{"role": "user", "content": prompt}]
    while True:
        reply = fetch(f"{MODEL_URL}/chat/completions", MODEL_KEY, {"model": model, "tools": tools, "messages": messages})
        results = fetch(f"{GATEWAY_URL}/v1/turns?format=openai", GATEWAY_KEY, reply)["messages"]
        if not results:
            return reply["choices"][0]["message"]["content"]
        messages += [reply["choices"][0]["message"], *results]


if __name__ == "__main__":
    try:
        print(run(os.environ["MODEL"], sys.argv[1]))
    except urllib.error.HTTPError as error:
        sys.exit(f"{error.url}: {error.code}: {error.read().decode()}")
