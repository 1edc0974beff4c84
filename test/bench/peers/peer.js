// One round of another library doing the work of a benchmark: node peer.js URL LIBRARY MILLISECONDS
// Prints operations a second, server microseconds for each, and their p50 and p99 in microseconds.
import { Queue, Worker } from 'bullmq';
import { RedisStore } from 'connect-redis';
import IORedis from 'ioredis';
import limiters from 'rate-limiter-flexible';
import { createClient } from 'redis';
import Redlock from 'redlock';

const [url, library, duration] = process.argv.slice(2);
const SUBJECTS = 10000;
const redis = new IORedis(url, { enableAutoPipelining: true });
const subject = (i) => `user:${(i * 7919) % SUBJECTS}`;

// Keeps width calls running while more(count) holds, and returns their times.
async function drive(width, more, call) {
  const times = [];
  let count = 0;
  const lane = async () => {
    while (more(count)) {
      const began = performance.now();
      await call(count++);
      times.push((performance.now() - began) * 1000);
    }
  };
  await Promise.all([...Array(width)].map(lane));
  return times;
}

function until(ms) {
  const end = performance.now() + ms;
  return () => performance.now() < end;
}

// Each readies its library and returns a round: a function from a duration to the calls' times.
const libraries = {
  'rate-limiter-flexible': async () => {
    const limiter = new limiters.RateLimiterRedis({ storeClient: redis, points: 1e9, duration: 60 });
    return (ms) => drive(256, until(ms), (i) => limiter.consume(subject(i)));
  },
  'connect-redis': async () => {
    const store = new RedisStore({ client: await createClient({ url }).connect(), ttl: 1800 });
    const session = { cookie: {}, user_id: 42, name: 'ada', role: 'member', csrf: 'c'.repeat(32) };
    await drive(256, (count) => count < SUBJECTS, (i) => store.set(subject(i), session));
    const touch = async (id) => store.touch(id, await store.get(id));
    return (ms) => drive(256, until(ms), (i) => touch(subject(i)));
  },
  redlock: async () => {
    const locks = new Redlock([redis]);
    const cycle = async (resource) => (await locks.acquire([resource], 30000)).release();
    return (ms) => drive(256, until(ms), (i) => cycle(`door:${i}`));
  },
  // In bulk, which is its fastest way to push. The times are those of the pushes.
  BullMQ: async () => {
    const connection = new IORedis(url, { maxRetriesPerRequest: null });
    const queue = new Queue('peer', { connection });
    const bulk = Array(1000).fill({ name: 'job', data: 'j'.repeat(100), opts: { removeOnComplete: true } });
    return async (ms) => {
      const pushes = await drive(1, until(ms / 2), () => queue.addBulk(bulk));
      const times = pushes.flatMap((time) => bulk.map(() => time));
      const worker = new Worker('peer', async () => {}, { connection, concurrency: 64 });
      let completed = 0;
      await new Promise((resolve) => worker.on('completed', () => ++completed === times.length && resolve()));
      await worker.close();
      return times;
    };
  },
};

async function serverSeconds() {
  const fields = (await redis.info('cpu')).matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm);
  return [...fields].reduce((sum, field) => sum + Number(field[1]), 0);
}

const round = await libraries[library]();
await round(duration / 2); // For the JIT compiler.
const busyBefore = await serverSeconds();
const began = performance.now();
const times = await round(Number(duration));
const seconds = (performance.now() - began) / 1000;
const busy = (await serverSeconds()) - busyBefore;
times.sort((a, b) => a - b);
const quantile = (fraction) => times[Math.floor(times.length * fraction)];
console.log(times.length / seconds, (busy * 1e6) / times.length, quantile(0.5), quantile(0.99));
process.exit();
