"""What alerts say, in English, Japanese and Chinese."""

from tickwork.schedules.phrases import LANGUAGES

_PHRASES = {
    # Headlines, which are also the subjects. {0} is the workflow.
    "failed": ("{0} failed", "{0} の実行に失敗しました", "{0} 运行失败"),
    "timed_out": ("{0} timed out", "{0} がタイムアウトしました", "{0} 运行超时"),
    "lost": ("{0} lost its worker", "{0} の実行中にワーカーが停止しました", "{0} 运行期间工作节点失联"),
    "failure digest": ("{0} failed {1:,} more time{s}", "{0} がさらに {1:,} 回失敗しました", "{0} 又失败了 {1:,} 次"),
    "no slot": (
        "{0} is delayed: waiting for a free slot",
        "{0} の開始が遅れています：スロットの空き待ち",
        "{0} 已延迟：正在排队等待空闲槽位",
    ),
    "no worker": (
        "{0} is delayed: waiting for a worker",
        "{0} の開始が遅れています：ワーカー待ち",
        "{0} 已延迟：正在排队等待工作节点",
    ),
    "delay digest": (
        "{0} was delayed {1:,} more time{s}",
        "{0} の開始がさらに {1:,} 回遅れました",
        "{0} 又延迟了 {1:,} 次",
    ),
    "blocked": (
        "{0} is blocked by its own last run",
        "{0} は前回の実行が終わらないため開始できません",
        "{0} 因上一次运行尚未结束而无法启动",
    ),
    "overdue": ("{0} has not succeeded for {1}", "{0} が{1}以上成功していません", "{0} 已超过{1}没有成功运行"),
    "trigger": ("A trigger of {0} is not working", "{0} のトリガーに問題があります", "{0} 的触发器出现故障"),
    "item": (
        "{0} received an item that it cannot read",
        "{0} が読み取れないデータを受信しました",
        "{0} 收到了一条无法读取的数据",
    ),
    "item digest": (
        "{0} could not read {1:,} more item{s}",
        "{0} で読み取れないデータがさらに {1:,} 件ありました",
        "{0} 又有 {1:,} 条数据无法读取",
    ),
    "failure over": ("{0} has recovered", "{0} は復旧しました", "{0} 已恢复正常"),
    "overdue over": ("{0} has recovered and succeeded again", "{0} は再び成功しました", "{0} 已再次成功运行"),
    "blocked over": ("{0} is no longer blocked", "{0} は再び開始できるようになりました", "{0} 已可以正常启动"),
    "trigger over": ("The triggers of {0} have recovered", "{0} のトリガーは復旧しました", "{0} 的触发器已恢复正常"),
    "output": ("Output of {0}", "{0} の出力", "{0} 的输出"),
    "output digest": (
        "Output of {1:,} more run{s} of {0}",
        "{0} の出力（ほか {1:,} 件の実行）",
        "{0} 另外 {1:,} 次运行的输出",
    ),
    "success": ("{0} succeeded", "{0} の実行に成功しました", "{0} 运行成功"),
    "success digest": (
        "{0} succeeded {1:,} more time{s}",
        "{0} がさらに {1:,} 回成功しました",
        "{0} 又成功运行了 {1:,} 次",
    ),
    "notice": ("{0} needs attention", "{0} について確認が必要です", "{0} 需要您关注"),
    "bundle": ("{0:,} alerts", "{0:,} 件の通知", "{0:,} 条通知"),
    "test": ("Test message", "テストメッセージ", "测试消息"),
    # Sentences.
    "test body": (
        "Alerts from Tickwork will reach you here.",
        "Tickwork からの通知は、この宛先に届きます。",
        "Tickwork 的通知将发送到这里。",
    ),
    "no slot body": (
        "The run is due, but every slot is busy. It waits in the queue, and starts when its turn comes.",
        "予定時刻になりましたが、空いているスロットがありません。キューで待機しており、順番が来ると自動的に開始します。",
        "已到计划时间，但所有槽位都被占用。本次运行正在队列中等待，轮到时会自动开始。",
    ),
    "no worker body": (
        "The run is due, but no worker that can execute it is up. It waits in the queue until one is.",
        "予定時刻になりましたが、実行できるワーカーが稼働していません。ワーカーが起動するまでキューで待機します。",
        "已到计划时间，但没有可执行它的工作节点在线。本次运行将在队列中等待，直到有节点上线。",
    ),
    "waiting body": (
        "The schedule's last run had not finished, so this one waits behind it.",
        "このスケジュールの前回の実行が終わっていないため、今回の実行は待機しています。",
        "该计划的上一次运行尚未结束，本次运行正在等待。",
    ),
    "skipped body": (
        "The schedule's last run had not finished, so this due time was skipped.",
        "このスケジュールの前回の実行が終わっていなかったため、今回の実行はスキップされました。",
        "该计划的上一次运行尚未结束，因此跳过了本次运行。",
    ),
    "latest": ("The latest is shown below.", "以下は最新の 1 件です。", "以下是最近一次的情况。"),
    "grouped": (
        "If this happens again, the repeats will be sent together.",
        "同じことが続いた場合は、まとめてお知らせします。",
        "如果再次发生，将汇总后通知您。",
    ),
    # Lines.
    "workflow line": ("Workflow: {0}", "ワークフロー：{0}", "工作流：{0}"),
    "workspace line": ("Workspace: {0}", "ワークスペース：{0}", "工作区：{0}"),
    "trigger line": ("Trigger: {0}", "トリガー：{0}", "触发器：{0}"),
    "run line": ("Run: {0}", "実行番号：{0}", "运行编号：{0}"),
    "due line": ("Due: {0}", "予定時刻：{0}", "计划时间：{0}"),
    "ended line": ("Ended: {0}", "終了時刻：{0}", "结束时间：{0}"),
    "expected line": ("A success was expected by: {0}", "成功の期限：{0}", "应成功的最晚时间：{0}"),
    "recovered line": ("Recovered: {0}", "復旧時刻：{0}", "恢复时间：{0}"),
    "reason line": ("Reason: {0}", "理由：{0}", "原因：{0}"),
    "last reason line": ("Last error: {0}", "最後のエラー：{0}", "最后一次错误：{0}"),
    "retry line": ("Next attempt: {0}", "再試行の予定：{0}", "下次重试：{0}"),
    "place line": ("Place in the queue: {0:,}", "キューでの順番：{0:,} 番目", "队列中的位置：第 {0:,} 位"),
    "far place line": (
        "Place in the queue: beyond {0:,}",
        "キューでの順番：{0:,} 番目より後",
        "队列中的位置：第 {0:,} 位之后",
    ),
    "slots line": (
        "Slots: {0:,} of {1:,} busy, held by {2}",
        "スロット：{1:,} 個中 {0:,} 個を使用中（{2}）",
        "槽位：共 {1:,} 个，已占用 {0:,} 个（{2}）",
    ),
    "holder": ("{0} ({1:,})", "{0}：{1:,} 個", "{0}：{1:,} 个"),
    "other holders": ("other workflows", "その他のワークフロー", "其他工作流"),
    "labels line": ("Labels needed: {0}", "必要なラベル：{0}", "所需标签：{0}"),
    "blocking line": ("Unfinished run: {0}", "終わっていない実行：{0}", "尚未结束的运行：{0}"),
    "total line": ("In all: {0:,} time{s} since {1}", "合計：{1} 以降 {0:,} 回", "累计：自 {1} 起共 {0:,} 次"),
    "output line": ("Output:", "出力：", "输出："),
    "titled": ("{0} ({1})", "{0}（{1}）", "{0}（{1}）"),
    "comma": (", ", "、", "、"),
}


def phrase(language: str, key: str, *parts: object, count: int = 1) -> str:
    text = _PHRASES[key][LANGUAGES.index(language)]
    # A space follows a bare id, but not a full-width bracket.
    if language != "en" and parts and str(parts[0]).endswith("）"):
        text = text.replace("{0} ", "{0}")
    return text.format(*parts, s="" if count == 1 else "s")
