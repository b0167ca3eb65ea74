package io.github.ulda4j.internal.router;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.Action;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.internal.concurrency.Environment;
import io.github.ulda4j.internal.concurrency.Log;
import io.github.ulda4j.internal.protocol.Command;
import io.github.ulda4j.internal.protocol.Entry;
import io.github.ulda4j.internal.protocol.Reply;
import io.github.ulda4j.internal.session.Message;
import io.github.ulda4j.internal.session.Peer;
import io.github.ulda4j.internal.session.Session;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.storage.ForwardingStorageAdapter;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.StorageAdapter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Writing a commit to many watchers holds up that resource's writer, and nobody else. */
class WideFanOutTest {
  private static final byte[] BYTE = {1};

  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(4);
  private final CountDownLatch writingToWatchers = new CountDownLatch(1);
  private final CompletableFuture<Void> watchersTakeOutput = new CompletableFuture<>();
  private final InMemoryStorage records = new InMemoryStorage();
  private final Router router = routerWithOneStorageWorker();

  @AfterEach
  void stop() {
    watchersTakeOutput.complete(null);
    threads.shutdownNow();
  }

  @Test
  void anUnrelatedReadIsAnsweredWhileTheWatchersAreWrittenTo() throws Exception {
    long[] ids = records.create(List.of(new NewResource(BYTE, BYTE), new NewResource(BYTE, BYTE)));
    for (int i = 0; i < 100; i++) {
      assertThat(new Client().send(new Command.Read(new long[] {ids[0]})).next()).isNotNull();
    }
    Client writer =
        new Client().send(new Command.Write(Action.UPDATE, List.of(new Entry(ids[0], BYTE, BYTE))));
    assertThat(writingToWatchers.await(30, SECONDS)).isTrue();

    assertThat(new Client().send(new Command.Read(new long[] {ids[1]})).next())
        .isInstanceOf(Reply.Resources.class);

    assertThat(writer.replies).isEmpty();
    watchersTakeOutput.complete(null);
    assertThat(writer.next()).isEqualTo(new Reply.Ok());
  }

  private Router routerWithOneStorageWorker() {
    Settings settings =
        new Settings(
            Map.of(),
            Map.of(),
            (stored, candidate) -> WitnessVerifier.Verdict.ACCEPTED,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            Path.of(""));
    StorageAdapter storage =
        new ForwardingStorageAdapter(records) {
          @Override
          public int maxConcurrency() {
            return 1;
          }
        };
    Environment environment = new RealThreads();
    return new Router(settings, storage, environment, new Log(environment, false));
  }

  private final class Client implements Peer {
    final BlockingQueue<Reply> replies = new LinkedBlockingQueue<>();
    private final Session session = router.open(null, opened -> this).orElseThrow();

    Client send(Command command) {
      router.submit(session, 0, command);
      return this;
    }

    Reply next() throws InterruptedException {
      return replies.poll(30, SECONDS);
    }

    @Override
    public void flush() {
      Message message = session.outbox().take();
      session.outbox().written(1);
      if (message.content() instanceof Message.Ack ack) {
        replies.add(ack.reply());
      } else {
        writingToWatchers.countDown();
        watchersTakeOutput.join();
      }
    }

    @Override
    public void resume() {}

    @Override
    public void abort() {}
  }

  private final class RealThreads implements Environment {
    @Override
    public long nanoTime() {
      return System.nanoTime();
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
      Future<?> scheduled = threads.schedule(task, delayNanos, NANOSECONDS);
      return () -> scheduled.cancel(false);
    }

    @Override
    public void runPlugin(Object caller, Runnable task) {
      threads.execute(task);
    }

    @Override
    public void runStorageWorker(BooleanSupplier step) {
      threads.execute(
          () -> {
            if (step.getAsBoolean()) {
              runStorageWorker(step);
            }
          });
    }

    @Override
    public void randomBytes(byte[] bytes) {
      ThreadLocalRandom.current().nextBytes(bytes);
    }
  }
}
