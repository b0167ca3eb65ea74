package io.github.ulda4j.internal.heap;

import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.ListenerNotFoundException;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;

/** The garbage collector of this JVM. */
final class JvmCollector implements SharedHeap.Collector {
  @Override
  public long inUse() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  /** Under {@code -XX:+DisableExplicitGC} this does nothing, and garbage counts as the host's. */
  @Override
  public void collectAll() {
    ManagementFactory.getMemoryMXBean().gc();
  }

  @Override
  public void inBackground(Runnable task) {
    Thread thread = new Thread(task, "ulda-heap");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public Runnable listen(Runnable listener) {
    NotificationListener forward = (notification, handback) -> listener.run();
    List<NotificationEmitter> collectors =
        ManagementFactory.getGarbageCollectorMXBeans().stream()
            .map(NotificationEmitter.class::cast)
            .toList();
    collectors.forEach(collector -> collector.addNotificationListener(forward, null, null));
    return () -> collectors.forEach(collector -> remove(forward, collector));
  }

  private static void remove(NotificationListener listener, NotificationEmitter collector) {
    try {
      collector.removeNotificationListener(listener);
    } catch (ListenerNotFoundException removedTwice) {
      throw new IllegalStateException(removedTwice);
    }
  }
}
