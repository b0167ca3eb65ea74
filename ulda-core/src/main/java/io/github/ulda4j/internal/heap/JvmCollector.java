package io.github.ulda4j.internal.heap;

import static java.util.Objects.requireNonNull;

import com.sun.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.ListenerNotFoundException;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;

/** The garbage collector of this JVM. */
final class JvmCollector implements SharedHeap.Collector {
  @Override
  public long inUse() {
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /**
   * Other threads make garbage from the moment that the collection ends, so this takes the
   * collector's own count. Under {@code -XX:+DisableExplicitGC} there is no collection, and garbage
   * counts as the host's.
   */
  @Override
  public long collectAll() {
    Map<GarbageCollectorMXBean, Long> counts = new HashMap<>();
    ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class)
        .forEach(collector -> counts.put(collector, collector.getCollectionCount()));
    ManagementFactory.getMemoryMXBean().gc();
    return counts.entrySet().stream()
        .filter(before -> before.getKey().getCollectionCount() > before.getValue())
        .mapToLong(ran -> leftByLastRun(ran.getKey()))
        .filter(bytes -> bytes > 0) // ZGC and Shenandoah report their pauses too, with no amounts.
        .reduce(inUse(), Math::min);
  }

  private static long leftByLastRun(GarbageCollectorMXBean collector) {
    Map<String, MemoryUsage> pools = collector.getLastGcInfo().getMemoryUsageAfterGc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getType() == MemoryType.HEAP)
        .mapToLong(pool -> requireNonNull(pools.get(pool.getName())).getUsed())
        .sum();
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
