package headstart

func preferLargePages() {}

func mapHeap([]byte) {}
