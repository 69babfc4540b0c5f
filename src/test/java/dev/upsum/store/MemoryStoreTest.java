package dev.upsum.store;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

class MemoryStoreTest extends StoreConformance {
    @Override
    protected Backend newBackend() {
        Map<String, MemoryStore.Data> stores = new ConcurrentHashMap<>();
        AtomicReference<Consumer<Runnable>> next = new AtomicReference<>(Runnable::run);
        return new Backend() {
            @Override
            public <K, V> Store<K, V> open(String name, KeyCodec<K> keys, Drainable<K, V> aggregator) {
                MemoryStore.Data data = stores.computeIfAbsent(name, any -> new MemoryStore.Data());
                return new MemoryStore<>(
                        data,
                        keys,
                        aggregator.snapshot(),
                        write -> next.getAndSet(Runnable::run).accept(write));
            }

            @Override
            public void failNextWrite() {
                next.set(write -> {
                    throw new StorageException("the request was lost", null);
                });
            }

            @Override
            public void loseNextAnswer() {
                next.set(write -> {
                    write.run();
                    throw new StorageException("the answer was lost", null);
                });
            }
        };
    }
}
