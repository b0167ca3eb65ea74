package io.github.ulda4j.internal.heap;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/**
 * How a garbage collector stores large arrays. Most give each one whole regions of its own: where
 * G1's are 16 MiB, an array of 8.5 MB takes 16 MiB.
 *
 * @param largestShared the size of the largest object that shares its region with others
 * @param size the size of the regions that a larger object gets
 */
record Regions(long largestShared, long size) {
  private static final int ARRAY_HEADER = 16;
  private static final long KIB = 1 << 10;
  private static final long MIB = 1 << 20;

  /** The serial and parallel collectors pack arrays of any size. */
  private static final Regions NONE = new Regions(Long.MAX_VALUE, 1);

  static Regions ofThisJvm() {
    long heap = Runtime.getRuntime().maxMemory();
    if (isOn("UseG1GC")) {
      long region = Long.parseLong(option("G1HeapRegionSize"));
      return new Regions(region / 2, region);
    }
    // The other two collectors publish no sizes, so these are the rules by which they pick them.
    if (isOn("UseZGC")) {
      long mediumPage = powerOfTwo(heap / 32, 2 * MIB, 32 * MIB);
      return new Regions(mediumPage / 8, 2 * MIB);
    }
    if (isOn("UseShenandoahGC")) {
      long region = powerOfTwo(heap / 2048, 256 * KIB, 32 * MIB);
      return new Regions(region, region);
    }
    return NONE;
  }

  long footprint(long arrayLength) {
    long bytes = arrayLength + ARRAY_HEADER;
    return bytes <= largestShared ? arrayLength : (bytes + size - 1) / size * size;
  }

  private static long powerOfTwo(long wanted, long least, long most) {
    return Long.highestOneBit(Math.max(least, Math.min(most, wanted)));
  }

  private static boolean isOn(String flag) {
    return Boolean.parseBoolean(option(flag));
  }

  /** Returns "" for an option that this JVM lacks: not every build has every collector. */
  private static String option(String name) {
    try {
      HotSpotDiagnosticMXBean jvm =
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      return jvm == null ? "" : jvm.getVMOption(name).getValue();
    } catch (IllegalArgumentException unknownOption) {
      return "";
    }
  }
}
