package resources

import "golang.org/x/sys/unix"

// NetworkFileSystem names the one that holds a path, and is empty for any other kind.
func NetworkFileSystem(path string) string {
	var stat unix.Statfs_t
	_ = unix.Statfs(path, &stat) // then it has no type
	return map[uint32]string{unix.NFS_SUPER_MAGIC: "NFS", unix.CIFS_SUPER_MAGIC: "CIFS", unix.SMB2_SUPER_MAGIC: "SMB", unix.CEPH_SUPER_MAGIC: "Ceph"}[uint32(stat.Type)]
}
