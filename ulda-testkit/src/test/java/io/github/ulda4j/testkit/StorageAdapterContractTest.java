package io.github.ulda4j.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.storage.Change;
import io.github.ulda4j.storage.Mutation;
import io.github.ulda4j.storage.NewResource;
import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.storage.StoredWitness;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestFactory;

class StorageAdapterContractTest {
  private final Breakages<StorageAdapterContract> broken =
      new Breakages<>(
          StorageAdapterContract.class,
          adapters ->
              new StorageAdapterContract() {
                @Override
                protected StorageAdapter openStorage() {
                  return adapters.get();
                }
              });

  @Nested
  class TheUnbrokenAdapterPasses extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() {
      return new SharedStorage(new SharedStorage.Store());
    }
  }

  @Nested
  class AnAdapterThatStatesASmallLimitPasses extends StorageAdapterContract {
    @Override
    protected StorageAdapter openStorage() {
      return new SmallPackets(new SharedStorage.Store(), 1 << 20, 400_000) {
        @Override
        RuntimeException overflow() {
          return StorageException.full("the packet is too large");
        }
      };
    }
  }

  /** Sends each call as one packet, in which a zero takes two bytes, as MariaDB's driver does. */
  private static class SmallPackets extends SharedStorage {
    private final long packetBytes;
    private final long stated;

    SmallPackets(Store store, long packetBytes, long stated) {
      super(store);
      this.packetBytes = packetBytes;
      this.stated = stated;
    }

    @Override
    public long maxRecordBytes() {
      return stated;
    }

    @Override
    public long[] create(List<NewResource> batch) {
      send(batch.stream().map(NewResource::payload));
      return super.create(batch);
    }

    @Override
    public boolean[] applyGroup(List<List<Mutation>> batches) {
      send(
          batches.stream()
              .flatMap(List::stream)
              .map(one -> one instanceof Mutation.Update update ? update.payload() : new byte[0]));
      return super.applyGroup(batches);
    }

    RuntimeException overflow() {
      return new IllegalStateException("the connection was reset");
    }

    private void send(Stream<byte[]> payloads) {
      if (payloads.mapToLong(SmallPackets::escapedLength).sum() > packetBytes) {
        throw overflow();
      }
    }

    private static long escapedLength(byte[] bytes) {
      return bytes.length + IntStream.range(0, bytes.length).filter(i -> bytes[i] == 0).count();
    }
  }

  @TestFactory
  List<DynamicTest> eachRuleFailsAnAdapterThatBreaksIt() {
    breakIds();
    breakReads();
    breakContents();
    breakSizes();
    breakCompareAndSet();
    breakConcurrency();
    BrokenPieces.addTo(broken);
    return broken.tests();
  }

  private void breakIds() {
    broken.add(
        "createReturnsIdsInTheOrderOfItsBatch",
        "sorts them",
        shared ->
            new SharedStorage(shared) {
              @Override
              public long[] create(List<NewResource> batch) {
                return sorted(super.create(batch));
              }
            });
    broken.add(
        "idsArePositiveAndDistinctEvenForEqualRecords",
        "uses the sign bit",
        shared ->
            new SharedStorage(shared) {
              @Override
              long nextId() {
                return -super.nextId();
              }
            });
    broken.add(
        "idsAreSpreadAtRandomOverAll63Bits",
        "has 53 random bits",
        shared ->
            new SharedStorage(shared) {
              @Override
              long nextId() {
                return super.nextId() >>> 10;
              }
            });
    broken.add(
        "idsAreSpreadAtRandomOverAll63Bits",
        "takes a fixed long step",
        shared ->
            new SharedStorage(shared) {
              private long last;

              @Override
              long nextId() {
                return (last += 0x9E3779B97F4A7C15L) >>> 1;
              }
            });
    broken.add(
        "idsDoNotStartOverWithANewAdapter",
        "has a fixed seed",
        shared ->
            new SharedStorage(shared) {
              private final Random random = new Random(1);

              @Override
              long nextId() {
                return random.nextLong() >>> 1;
              }
            });
  }

  private void breakReads() {
    broken.add(
        "readAnswersInTheOrderAskedWithNullForAnAbsentRecord",
        "answers in ID order",
        shared ->
            new SharedStorage(shared) {
              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                return super.read(sorted(ids.clone()), maxBytes);
              }
            });
    broken.add(
        "readWitnessesAnswersInTheOrderAskedWithNullForAnAbsentRecord",
        "leaves out absent records",
        shared ->
            new SharedStorage(shared) {
              @Override
              public List<StoredWitness> readWitnesses(long[] ids) {
                return super.readWitnesses(ids).stream().filter(Objects::nonNull).toList();
              }
            });
    broken.add(
        "payloadsThatExactlyFillTheBoundAreReturned",
        "is one byte strict",
        shared ->
            new SharedStorage(shared) {
              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                return super.read(ids, maxBytes - 1);
              }
            });
    broken.add(
        "payloadsOneBytePastTheBoundGiveTheirSizes",
        "is one byte lax",
        shared ->
            new SharedStorage(shared) {
              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                return super.read(ids, maxBytes + 1);
              }
            });
    broken.add(
        "theCallersIdsAreLeftAsTheyWere",
        "sorts them in place",
        shared ->
            new SharedStorage(shared) {
              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                ReadResult result = super.read(ids, maxBytes);
                Arrays.sort(ids);
                return result;
              }
            });
    broken.add(
        "everyThreadSeesAWriteThatHasReturned",
        "caches reads",
        shared ->
            new SharedStorage(shared) {
              private final Map<Long, ReadResult> cache = new ConcurrentHashMap<>();

              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                return cache.computeIfAbsent(ids[0], id -> super.read(ids, maxBytes));
              }
            });
  }

  private void breakContents() {
    broken.add(
        "witnessesAndPayloadsMayHoldAnyBytes",
        "stores text",
        shared ->
            new SharedStorage(shared) {
              @Override
              void put(Resource row) {
                super.put(withPayload(row, new String(row.payload(), UTF_8).getBytes(UTF_8)));
              }
            });
    broken.add(
        "anEmptyPayloadIsAPayload",
        "takes it for a deletion",
        shared ->
            new SharedStorage(shared) {
              @Override
              void put(Resource row) {
                super.put(row);
                if (row.version() > 0 && row.payload().length == 0) {
                  store.rows.remove(row.id());
                }
              }
            });
    broken.add(
        "aPayloadMayBeAsLargeAsTheAdapterStates",
        "cuts it at 8 MiB",
        shared ->
            new SharedStorage(shared) {
              @Override
              void put(Resource row) {
                super.put(
                    withPayload(
                        row,
                        Arrays.copyOf(row.payload(), Math.min(row.payload().length, 8 << 20))));
              }
            });
    broken.add(
        "aBatchMayHaveTenThousandRecords",
        "writes the first 8,192",
        shared ->
            new SharedStorage(shared) {
              @Override
              List<Change> write(List<Mutation> batch) {
                return super.write(batch.subList(0, Math.min(batch.size(), 8192)));
              }
            });
    broken.add(
        "aDeletedRecordIsGoneAndItsNeighboursStay",
        "skips deletions",
        shared ->
            new SharedStorage(shared) {
              @Override
              List<Change> write(List<Mutation> batch) {
                return super.write(
                    batch.stream().filter(Mutation.Update.class::isInstance).toList());
              }
            });
  }

  private void breakSizes() {
    broken.add(
        "aPayloadMayBeAsLargeAsTheAdapterStates",
        "has packets of 16 MiB and states no limit",
        shared -> new SmallPackets(shared, 16 << 20, Long.MAX_VALUE));
    broken.add(
        "aPayloadMayBeAsLargeAsTheAdapterStates",
        "states 10 MiB, and holds that only unescaped",
        shared -> new SmallPackets(shared, 16 << 20, 10 << 20));
    broken.add(
        "aCallOfMoreThanTheLargestRecordIsWrittenWholeOrRefusedAsFull",
        "loses its connection",
        shared -> new SmallPackets(shared, 1 << 20, 400_000));
    broken.add(
        "aCallOfMoreThanTheLargestRecordIsWrittenWholeOrRefusedAsFull",
        "reports it as full after writing some of it",
        shared ->
            new SmallPackets(shared, Long.MAX_VALUE, 400_000) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) {
                boolean[] first = super.applyGroup(batches.subList(0, 1));
                if (batches.size() > 1) {
                  throw StorageException.full("the packet is too large");
                }
                return first;
              }
            });
  }

  private void breakCompareAndSet() {
    broken.add(
        "anUpdateThatExpectsAnotherWitnessIsRefused",
        "compares only for deletions",
        shared ->
            new SharedStorage(shared) {
              @Override
              boolean matches(Mutation mutation, Resource row) {
                return mutation instanceof Mutation.Update || super.matches(mutation, row);
              }
            });
    broken.add(
        "aDeletionThatExpectsAnotherWitnessIsRefused",
        "compares only for updates",
        shared ->
            new SharedStorage(shared) {
              @Override
              boolean matches(Mutation mutation, Resource row) {
                return mutation instanceof Mutation.Delete || super.matches(mutation, row);
              }
            });
    broken.add(
        "aWriteToADeletedRecordIsRefused",
        "upserts",
        shared ->
            new SharedStorage(shared) {
              @Override
              boolean matches(Mutation mutation, Resource row) {
                return row == null || super.matches(mutation, row);
              }
            });
    broken.add(
        "oneStaleMutationAnywhereRefusesItsWholeBatch",
        "keeps what it wrote before the stale one",
        shared ->
            new SharedStorage(shared) {
              @Override
              boolean compareAndSet(List<Mutation> batch) {
                return batch.stream().allMatch(one -> super.compareAndSet(List.of(one)));
              }
            });
    broken.add(
        "eachBatchOfAGroupHasItsOwnOutcome",
        "treats a group as one batch",
        shared ->
            new SharedStorage(shared) {
              @Override
              public boolean[] applyGroup(List<List<Mutation>> batches) {
                boolean[] applied = new boolean[batches.size()];
                Arrays.fill(
                    applied, compareAndSet(batches.stream().flatMap(List::stream).toList()));
                return applied;
              }
            });
  }

  private void breakConcurrency() {
    broken.add(
        "ofRacingWritesExactlyOneWins",
        "compares, and sets later",
        shared ->
            new SharedStorage(shared) {
              private final CountDownLatch compared = new CountDownLatch(2);

              @Override
              boolean compareAndSet(List<Mutation> batch) {
                boolean current = isCurrent(batch);
                meet(compared);
                return current && !write(batch).isEmpty();
              }
            });
    broken.add(
        "concurrentCallsOnDifferentRecordsDoNotDisturbEachOther",
        "keeps an argument in a field",
        shared ->
            new SharedStorage(shared) {
              private final CountDownLatch assigned = new CountDownLatch(2);

              private volatile long[] wanted;

              @Override
              public ReadResult read(long[] ids, long maxBytes) {
                wanted = ids;
                meet(assigned);
                return super.read(wanted, maxBytes);
              }
            });
    broken.add(
        "aReadNeverSeesPartOfABatch",
        "lets reads in during a write",
        shared ->
            new SharedStorage(shared) {
              private final AtomicInteger reads = new AtomicInteger();

              @Override
              List<Resource> rows(long[] ids) {
                reads.incrementAndGet();
                return Arrays.stream(ids).mapToObj(store.rows::get).toList();
              }

              @Override
              void put(Resource row) {
                super.put(row);
                if (row.version() == 2) {
                  int goal = reads.get() + 2;
                  Waits.until(Waits.PATIENCE, () -> reads.get() >= goal);
                }
              }
            });
  }

  private static void meet(CountDownLatch threads) {
    threads.countDown();
    Waits.until(Waits.PATIENCE, () -> threads.getCount() == 0);
  }

  private static long[] sorted(long[] ids) {
    Arrays.sort(ids);
    return ids;
  }

  private static Resource withPayload(Resource row, byte[] payload) {
    return new Resource(row.id(), row.witness(), payload, row.version());
  }
}
