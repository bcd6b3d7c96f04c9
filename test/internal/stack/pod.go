package stack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capz-guard/capz-guard/certs/issue"
)

// prepare does the kubelet's work before a container starts: it fills the
// volumes, and works out the environment and the arguments.
func (r *Replica) prepare(c *chart, serving *issue.Secret) error {
	container := c.pod().Containers[0]
	var rewrites []string
	for _, mount := range container.VolumeMounts {
		dir := filepath.Join(r.stack.dir, r.name, mount.Name)
		rewrites = append(rewrites, mount.MountPath, dir)
		i := slices.IndexFunc(c.pod().Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			return fmt.Errorf("the pod has no volume %s", mount.Name)
		}
		switch volume := c.pod().Volumes[i]; {
		case volume.ConfigMap != nil && volume.ConfigMap.Name == c.configMap.Name:
			r.configDir = dir
		case volume.Secret != nil && volume.Secret.SecretName == c.servingSecret():
			r.certDir = dir
		default:
			return fmt.Errorf("nothing in the chart fills the volume %s", mount.Name)
		}
	}
	if r.configDir == "" || r.certDir == "" {
		return errors.New("the container must mount the configuration and the serving certificate")
	}
	if err := errors.Join(r.SetConfig(c.config()), r.SetCertificate(serving)); err != nil {
		return err
	}

	for _, variable := range container.Env {
		value, err := r.valueOf(variable, container)
		if err != nil {
			return err
		}
		r.env = append(r.env, variable.Name+"="+value)
		rewrites = append(rewrites, "$("+variable.Name+")", value)
	}

	addresses := map[string]*string{"webhook": &r.WebhookAddress, "metrics": &r.MetricsAddress, "health": &r.HealthAddress}
	for _, port := range container.Ports {
		address, err := r.ports.claim()
		if err != nil {
			return err
		}
		if field, ok := addresses[port.Name]; ok {
			*field = address
		}
		rewrites = append(rewrites, fmt.Sprintf("=:%d", port.ContainerPort), "="+address)
	}
	r.readinessPath = container.ReadinessProbe.HTTPGet.Path

	replacer := strings.NewReplacer(rewrites...)
	for _, arg := range container.Args {
		r.args = append(r.args, replacer.Replace(arg))
	}
	r.args = append(r.args, "--kubeconfig="+r.stack.Kubeconfig)
	return nil
}

func (r *Replica) valueOf(variable corev1.EnvVar, container corev1.Container) (string, error) {
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value, nil
	case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
		return r.stack.Namespace, nil
	case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.name":
		return r.name, nil
	case from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory":
		if container.Resources.Limits.Memory().IsZero() {
			// The kubelet would give the node's memory.
			return "", nil
		}
		return strconv.FormatInt(container.Resources.Limits.Memory().Value()/max(from.ResourceFieldRef.Divisor.Value(), 1), 10), nil
	}
	return "", fmt.Errorf("the source of the variable %s is not supported", variable.Name)
}

// project replaces a volume's files at once, as the kubelet does: each is a
// link through ..data, which is a link to a folder that holds one version.
func project(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..version-")
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(version, name), content, 0o600); err != nil {
			return err
		}
	}
	data := filepath.Join(dir, "..data")
	previous, _ := os.Readlink(data) // There is none the first time.
	if err := os.Symlink(filepath.Base(version), data+"_tmp"); err != nil {
		return err
	}
	if err := os.Rename(data+"_tmp", data); err != nil {
		return err
	}
	for name := range files {
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	if previous == "" {
		return nil
	}
	return os.RemoveAll(filepath.Join(dir, previous))
}
