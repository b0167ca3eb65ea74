package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.internal.journal.ConsumerSetting;
import io.github.ulda4j.internal.settings.Settings;
import io.github.ulda4j.jetty.internal.transport.AdmissionRule;
import io.github.ulda4j.jetty.internal.transport.Origins;
import io.github.ulda4j.jetty.internal.transport.TrustedProxies;
import io.github.ulda4j.storage.StorageAdapter;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the builder was given.
 *
 * @param path the Socket.IO path, without a trailing slash
 */
public record Configuration(
    Settings settings,
    Callable<? extends StorageAdapter> storage,
    boolean ownsStorage,
    String path,
    Origins origins,
    TrustedProxies proxies,
    AdmissionRule.Finder admissionRule,
    @Nullable Executor pluginExecutor,
    boolean logsExceptionMessages,
    boolean healthRoutes,
    List<ConsumerSetting> consumers) {}
