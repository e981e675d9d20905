package rest

import (
	"cmp"
	"net/http"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

const maxSecretBytes = 64 << 10

func (s *Server) listSecrets(x *exchange) error {
	type shown struct {
		Name string `json:"name"`
		User string `json:"user,omitzero"`
	}
	snapshot, err := s.fresh(x.ctx())
	if err != nil {
		return err
	}
	var list struct {
		Secrets []shown `json:"secrets"`
	}
	for _, label := range snapshot.SecretLabels() {
		name, user := secret.ParseLabel(label)
		list.Secrets = append(list.Secrets, shown{name, user})
	}
	return x.sendJSON(http.StatusOK, list)
}

func (x *exchange) secretLabel() (string, error) {
	q := x.query("user")
	user := q.label("user")
	// An unset variable in a script must not overwrite the value that all users share.
	if q.Has("user") && user == "" {
		q.fail("user", "must name an end user, or be left out")
	}
	return secret.Label(x.param("name"), user), q.err
}

func (s *Server) putSecret(x *exchange) error {
	var body struct {
		Value string `json:"value"`
	}
	label, err := x.secretLabel()
	if err := cmp.Or(err, spec.CheckName(x.param("name")), s.readJSON(x, &body)); err != nil {
		return err
	}
	if body.Value == "" || len(body.Value) > maxSecretBytes {
		return spec.Errorf("value", "must have from 1 to %d bytes", maxSecretBytes)
	}
	_, err = s.edit(x, func(d *registry.Draft) error {
		// A replica with another key must not add to secrets that it cannot read.
		if stored := d.Base.SecretLabels(); len(stored) > 0 {
			if err := s.Keyring.Check(d.Base, stored[:1]); err != nil {
				return err
			}
		}
		return d.PutSecret(label, s.Keyring.Seal(label, []byte(body.Value)))
	})
	if err != nil {
		return err
	}
	return x.noContent()
}

func (s *Server) deleteSecret(x *exchange) error {
	label, err := x.secretLabel()
	if err != nil {
		return err
	}
	return s.remove(x, store.KindSecret, label)
}

func (s *Server) rotateSecretKey(x *exchange) error {
	var rotation struct {
		Reencrypted int `json:"reencrypted"`
	}
	err := s.Keyring.Rotate(func() error {
		_, err := s.edit(x, func(d *registry.Draft) error {
			for _, label := range d.Base.SecretLabels() {
				sealed, err := s.Keyring.Reseal(label, d.Base.SealedSecret(label))
				if err != nil {
					return err
				}
				if err := d.PutSecret(label, sealed); err != nil {
					return err
				}
				rotation.Reencrypted++
			}
			return nil
		})
		if err != nil {
			return err
		}
		return s.Pipeline.ResealJobs(x.ctx())
	})
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, rotation)
}
