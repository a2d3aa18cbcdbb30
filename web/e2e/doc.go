// Package e2e walks through the console in Chromium, one file for each feature.
package e2e
