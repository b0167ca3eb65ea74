package io.github.ulda4j.internal.heap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

/** A heap of 1,200 MiB, whose collector is played by the test. All amounts are in MiB. */
class SharedHeapTest {
  private static final long MIB = 1 << 20;

  private final SharedHeap heap = new SharedHeap(1200 * MIB, new Collector());
  private final List<Server> servers = new ArrayList<>();
  private final List<Runnable> listeners = new ArrayList<>();
  private long host;
  private long garbage;
  private int fullCollections;

  @Test
  void aServerThatStartsInAFullHostGetsWhatIsLeft() {
    host = 800;

    assertThat(start().memory).isEqualTo(400);
  }

  @Test
  void aSmallHostLeavesTheLimitsAsTheyAre() {
    host = 200;
    garbage = 500;

    Server server = start();

    assertThat(server.memory).isEqualTo(1000);
    assertThat(server.basis).isEqualTo(1200);
  }

  @Test
  void aHostThatGrowsLaterIsMeasuredOnlyOnceTheServerNeedsTheRest() {
    Server server = start();
    host = 800;
    server.used = 150;
    collectYoung();
    assertThat(fullCollections).isZero();

    server.used = 210;
    heap.check();

    assertThat(List.of(server.memory, server.basis)).containsOnly(400L);
  }

  @Test
  void uploadsThatWaitOnDiskCountBeforeTheyAreLoaded() {
    Server server = start();
    host = 1100;
    server.coming = 100;

    collectYoung();

    assertThat(server.memory).isEqualTo(100);
  }

  @Test
  void garbageTakesNothingFromAServer() {
    Server server = start();
    garbage = 900;
    server.used = 200;

    collectYoung();

    assertThat(fullCollections).isOne();
    assertThat(server.memory).isEqualTo(1200);
  }

  @Test
  void aServerThatFillsTheHeapByItselfAsksForNoCollection() {
    Server server = start();
    host = 50;
    server.used = 900;

    collectYoung();

    assertThat(fullCollections).isZero();
  }

  @Test
  void whatTheHostFreesComesBack() {
    host = 800;
    Server server = start();

    host = 100;
    collectYoung();

    assertThat(server.memory).isEqualTo(1100);
  }

  @Test
  void serversShareEquallyWhatTheHostAndAFixedOneLeave() {
    host = 500;
    Server first = start();
    Server second = start();
    Server fixed = start(OptionalLong.of(200 * MIB));
    assertThat(List.of(first.memory, second.memory)).containsOnly(250L);

    heap.leave(second);
    heap.leave(fixed);
    assertThat(first.memory).isEqualTo(700);

    heap.leave(first);
    assertThat(listeners).isEmpty();
  }

  @Test
  void aFixedAmountIsNeverMeasuredOrChanged() {
    host = 1000;
    Server server = start(OptionalLong.of(200 * MIB));
    server.used = 150;

    collectYoung();

    assertThat(fullCollections).isZero();
    assertThat(server.memory).as("never resized").isZero();
  }

  private Server start() {
    return start(OptionalLong.empty());
  }

  private Server start(OptionalLong fixed) {
    Server server = new Server(fixed);
    servers.add(server);
    heap.join(server);
    return server;
  }

  private void collectYoung() {
    listeners.forEach(Runnable::run);
  }

  private static final class Server implements SharedHeap.Tenant {
    private final OptionalLong fixed;
    long used;
    long coming;
    long memory;
    long basis;

    Server(OptionalLong fixed) {
      this.fixed = fixed;
    }

    @Override
    public OptionalLong fixedBytes() {
      return fixed;
    }

    @Override
    public long usedBytes() {
      return used * MIB;
    }

    @Override
    public long comingBytes() {
      return coming * MIB;
    }

    @Override
    public void resize(long bytes, long basisBytes) {
      memory = bytes / MIB;
      basis = basisBytes / MIB;
    }
  }

  private final class Collector implements SharedHeap.Collector {
    @Override
    public long inUse() {
      return (host + garbage + servers.stream().mapToLong(server -> server.used).sum()) * MIB;
    }

    @Override
    public long collectAll() {
      fullCollections++;
      garbage = 0;
      return inUse();
    }

    @Override
    public void inBackground(Runnable task) {
      task.run();
    }

    @Override
    public Runnable listen(Runnable listener) {
      listeners.add(listener);
      return () -> listeners.remove(listener);
    }
  }
}
