package io.github.ulda4j.internal.stages.storage;

import java.util.function.Consumer;

/**
 * What one command needs from storage. Its two steps run under the lock.
 *
 * @param resources how many resources it touches
 * @param bytes how many bytes it writes or may read
 */
record Job<Q, A>(
    Q request, int resources, long bytes, Consumer<A> onAnswer, Consumer<Throwable> onFailure) {}
