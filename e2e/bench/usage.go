package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/prometheus/procfs"
)

const (
	mebibyte    = 1 << 20
	msPerTick   = 10 // Linux reports CPU time in hundredths of a second
	allocMetric = "\ngo_memstats_alloc_bytes_total "
)

// usage is what a server has used since it started, in milliseconds and MiB.
type usage struct {
	// cpu includes the server's children, such as commands, but not Postgres.
	cpu, postgresCPU float64
	// memory is the peak resident size, and postgresMemory the present one. Both count shared pages once.
	memory, postgresMemory float64
	allocated              float64
}

func (in *instance) usage() (used usage, err error) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return used, err
	}
	stats := map[int]procfs.ProcStat{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil { // it may have ended
			stats[process.PID] = stat
		}
	}
	descends := func(pid, ancestor int) bool {
		for pid != 0 && pid != ancestor {
			pid = stats[pid].PPID
		}
		return pid != 0
	}

	postmaster := -1
	if in.gateway != nil {
		if postmaster, err = in.gateway.postmaster(); err != nil {
			return used, err
		}
		if used.allocated, err = in.allocated(); err != nil {
			return used, err
		}
	}
	for _, process := range processes {
		stat := stats[process.PID]
		cpu := msPerTick * (float64(stat.UTime+stat.STime) + float64(stat.CUTime+stat.CSTime))
		switch {
		case descends(process.PID, postmaster):
			maps, _ := process.ProcSMapsRollup()
			used.postgresCPU += cpu
			used.postgresMemory += float64(maps.Pss) / mebibyte
		case descends(process.PID, in.process.PID()):
			status, _ := process.NewStatus()
			used.cpu += cpu
			if process.PID != in.process.PID() {
				status.VmHWM -= min(status.RssFile, status.VmHWM) // the spawner maps the same program
			}
			used.memory += float64(status.VmHWM) / mebibyte
		}
	}
	return used, nil
}

func (g *gatewayState) postmaster() (pid int, err error) {
	text, err := os.ReadFile(filepath.Join(g.postgresDir(), "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	_, err = fmt.Sscan(string(text), &pid)
	return pid, err
}

func (in *instance) allocated() (float64, error) {
	metrics, err := in.admin("GET", "/metrics", "")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(metrics, allocMetric)
	var bytes float64
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0, fmt.Errorf("read %s: %w", strings.TrimSpace(allocMetric), err)
	}
	return bytes / mebibyte, nil
}

func describeMachine() string {
	model := runtime.GOARCH
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := fs.CPUInfo(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
			model = cpus[0].ModelName
		}
	}
	return fmt.Sprintf("%d cores (%s), shared by the servers, the upstream and the load; %s.", runtime.NumCPU(), model, runtime.Version())
}
