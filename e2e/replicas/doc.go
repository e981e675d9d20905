// Package replicas tests retries, leases, drains and the spread of changes across real gateways
// that share a Postgres. Each test stages one situation; package faults mixes them at random.
package replicas
