// Runs the Bot API emulator on loopback: node telegram.cjs MODULE PORT
const TelegramServer = require(process.argv[2]);

new TelegramServer({ host: "127.0.0.1", port: Number(process.argv[3]), storeTimeout: 3600 }).start();
