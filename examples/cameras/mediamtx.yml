# A recorder for trying plans on one machine: only the control API and RTSP listen, and only on loopback.
api: true
apiAddress: 127.0.0.1:9997
rtspTransports: [tcp]
rtspAddress: 127.0.0.1:8554
rtmp: false
hls: false
webrtc: false
srt: false

pathDefaults:
  recordPath: ./recordings/%path/%Y-%m-%d_%H-%M-%S-%f
  # MediaMTX's own default is one day.
  recordDeleteAfter: 30d

paths:
  all_others:
