package journal

// Server describes the API server that a task connected to, for display in reports. Plans identify a cluster by
// [Cluster] instead.
type Server struct {
	URL     string `json:"url"`
	Context string `json:"context,omitempty"` // the kubeconfig context that gave the URL, if any
	// Authority is a short digest of the certificate authority, and UID is the UID of the kube-system namespace. They
	// distinguish different clusters that several hosts reach under the same URL, such as https://127.0.0.1:6443.
	Authority string `json:"authority,omitempty"`
	UID       string `json:"uid,omitempty"`
}

// IsSameCluster reports whether two servers belong to one cluster. It compares their UIDs if both have one, and
// otherwise their URLs and certificate authorities.
func (s Server) IsSameCluster(other Server) bool {
	if s.UID != "" && other.UID != "" {
		return s.UID == other.UID
	}
	return s.URL == other.URL && s.Authority == other.Authority
}
