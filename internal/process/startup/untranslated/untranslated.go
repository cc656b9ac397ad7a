// Package untranslated, when imported, stops kubectl's libraries from loading their translations. Helm links a kubectl
// package that loads them at startup, for help texts that Hawser never shows, which would slow every task. Go
// initialises packages in path order once their imports are initialised, so this package must not import any other
// kubectl package.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

func init() {
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil }) // This fails only if the translations are already loaded.
}
