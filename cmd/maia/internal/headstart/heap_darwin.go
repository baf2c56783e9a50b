package headstart

func mapHeap([]byte) {}
