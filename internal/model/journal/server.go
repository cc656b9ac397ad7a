package journal

// Server is an API server as a task reached it. It is for a reader, while a plan goes by [Cluster].
type Server struct {
	URL     string `json:"url"`
	Context string `json:"context,omitempty"` // that of the kubeconfig, if the URL came from one
	// Authority is a short digest of the certificate authority, and UID is as in [Cluster]. They tell apart the
	// clusters that several hosts reach under one URL, such as https://127.0.0.1:6443.
	Authority string `json:"authority,omitempty"`
	UID       string `json:"uid,omitempty"`
}

// IsSameCluster goes by the UID if both have one, and otherwise by the address.
func (s Server) IsSameCluster(other Server) bool {
	if s.UID != "" && other.UID != "" {
		return s.UID == other.UID
	}
	return s.URL == other.URL && s.Authority == other.Authority
}
