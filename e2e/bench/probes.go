package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const gitHubPackage = "@octokit/openapi@24.0.0"

// timeEach does something over and over, at least once, and gives its median time.
func timeEach(length time.Duration, do func() error) (sample, error) {
	var times []float64
	for end := time.Now().Add(length); len(times) == 0 || time.Now().Before(end); {
		start := time.Now()
		if err := do(); err != nil {
			return sample{}, err
		}
		times = append(times, milliseconds(time.Since(start)))
	}
	return sample{p50: median(times)}, nil
}

// registrations removes each tool again, so that the number of tools stays the same.
func registrations(in *instance, _ time.Duration) (sample, error) {
	times := make([]float64, 25)
	for i := range times {
		name := "new_" + rand.Text()
		taken, err := timeEach(0, func() error {
			return in.put("/v1/tools/"+name, in.lab.orderTool(name, "Place an order.", "/order", "", ""))
		})
		if err != nil {
			return sample{}, err
		}
		if _, err := in.admin("DELETE", "/v1/tools/"+name, ""); err != nil {
			return sample{}, err
		}
		times[i] = taken.p50
	}
	return sample{p50: median(times)}, nil
}

// restart times a start on the existing data, that of Postgres included.
func restart(in *instance, _ time.Duration) (sample, error) {
	if code := in.process.Stop(); code != 0 {
		return sample{}, fmt.Errorf("the gateway exited with code %d:\n%s", code, in.process.Stderr())
	}
	return timeEach(0, in.serve)
}

// importGitHub registers GitHub's operations as tools, and calls none of them.
func importGitHub(in *instance, _ time.Duration) (sample, error) {
	const source = "/v1/sources/github"
	path, err := in.lab.fromNPM(gitHubPackage, "generated/api.github.com.json")
	if err != nil {
		return sample{}, err
	}
	document, err := os.ReadFile(path)
	if err != nil {
		return sample{}, err
	}
	if _, err := in.admin("GET", source, ""); err == nil {
		if _, err := in.admin("DELETE", source, ""); err != nil {
			return sample{}, err
		}
	}
	request := fmt.Sprintf(`{"openapi":{"baseUrl":"http://%s","document":%s}}`, in.lab.upstream.address, document)
	var answer string
	taken, err := timeEach(0, func() (err error) {
		answer, err = in.admin("PUT", source, request)
		return err
	})
	if err != nil {
		return sample{}, err
	}
	used, err := in.usage()
	taken.memory, taken.share = used.memory, gjson.Get(answer, "tools.#").Float()/float64(countOperations(document))
	return taken, err
}

func countOperations(document []byte) (count int) {
	methods := []string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}
	for _, item := range gjson.GetBytes(document, "paths").Map() {
		for key := range item.Map() {
			if slices.Contains(methods, key) {
				count++
			}
		}
	}
	return count
}
