apiVersion: v2
name: hq-mcp
description: MCP and REST server through which AI agents run a VPN business
type: application
version: 1.0.0
appVersion: 1.0.0
kubeVersion: '>=1.27.0-0'
