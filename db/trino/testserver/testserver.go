// Package testserver starts a real Trino on loopback, for tests.
package testserver

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"

	"sluice/db/trino"
	"sluice/web/webtest/prereq"
)

// Start runs conda-forge's trino-server until the test ends, with the catalogs
// iceberg, hive, memory and tpch. Trino reads s3:// locations with the given key.
func Start(t testing.TB, s3 trino.S3) trino.Cluster {
	program, err := filepath.EvalSymlinks(prereq.Program(t, "trino-server"))
	must(t, err)
	prefix, dir := filepath.Dir(filepath.Dir(program)), t.TempDir()
	home := filepath.Join(prefix, "opt", "trino-server")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	url := "http://" + listener.Addr().String()

	for _, folder := range []string{"etc/catalog", "plugin", "staging"} {
		must(t, os.MkdirAll(filepath.Join(dir, folder), 0o700))
	}
	write := func(name string, lines ...string) {
		must(t, os.WriteFile(filepath.Join(dir, "etc", name+".properties"), []byte(strings.Join(lines, "\n")), 0o600))
	}
	write("config", "node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1", "discovery.uri="+url,
		fmt.Sprint("http-server.http.port=", listener.Addr().(*net.TCPAddr).Port), "http-server.log.enabled=false", "plugin.dir="+dir+"/plugin")
	write("catalog/memory", "connector.name=memory")
	write("catalog/tpch", "connector.name=tpch")
	write("catalog/iceberg", "connector.name=iceberg", "iceberg.catalog.type=TESTING_FILE_METASTORE", "hive.metastore.catalog.dir=file://"+dir+"/iceberg")
	write("catalog/hive", "connector.name=hive", "hive.metastore=file", "hive.metastore.catalog.dir=file://"+dir+"/hive", "hive.security=allow-all",
		"hive.s3.endpoint="+s3.Endpoint, "hive.s3.region="+s3.Region, "hive.s3.path-style-access=true",
		"hive.s3.aws-access-key="+s3.AccessKeyID, "hive.s3.aws-secret-key="+s3.SecretAccessKey)
	for _, plugin := range []string{"hive", "iceberg", "memory", "tpch"} {
		must(t, os.Symlink(filepath.Join(home, "plugin", plugin), filepath.Join(dir, "plugin", plugin)))
	}

	// Java itself and not the launcher, so that there is one process to end. Its
	// optimising compiler would cost a short run more than it saves, and so would a
	// concurrent collector. Trino's classes need no verifying.
	server := exec.Command(filepath.Join(prefix, "bin", "java"), "-Xmx2G", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M",
		"-XX:+UseSerialGC", "-Xmn256M", "-XX:MetaspaceSize=512M", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		"-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties", "-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait() // it reports the kill
		close(ended)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-ended
	})

	cluster := trino.Cluster{
		Name: "lake", URL: url, User: "sluice", Catalog: "iceberg", StagingCatalog: "hive",
		StagingLocation: "file://" + dir + "/staging", S3: s3, HTTP: &http.Client{Transport: &http.Transport{}}, TempDir: t.TempDir(),
	}
	if err := await(t, &cluster, ended); err != nil {
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("Trino did not start: %v\n%s", err, said[max(len(said)-4000, 0):])
	}
	return cluster
}

// await tries the whole way of a load, since Trino answers before it has found its own worker.
func await(t testing.TB, cluster *trino.Cluster, ended <-chan struct{}) error {
	_, err := backoff.Retry(t.Context(), func() (_ struct{}, err error) {
		select {
		case <-ended:
			err = backoff.Permanent(errors.New("it has exited"))
		default:
			err = cluster.Test(t.Context())
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(3*time.Minute))
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
