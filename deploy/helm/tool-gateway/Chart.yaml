apiVersion: v2
name: tool-gateway
description: A service between LLM agents and their tools
type: application
version: 0.1.0
kubeVersion: ">=1.23.0-0"
